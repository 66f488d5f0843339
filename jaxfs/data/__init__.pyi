from .dataset import Dataset as Dataset
from .loading import load as load
from .registry import Benchmark as Benchmark
from .registry import catalogue as catalogue
from .writing import atomic_write as atomic_write
from .writing import check_output as check_output
from .writing import write_table as write_table
