"""The scikit-learn selectors of the four papers, and the base that all selectors share."""
