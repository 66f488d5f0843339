"""Running a study's independent cells, here or on workers, so that it can resume."""
