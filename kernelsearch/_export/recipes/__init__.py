"""What scikit-learn lacks, as plain estimators that exported scripts quote. Nothing imports them.

They may use NumPy, SciPy, scikit-learn, and names of this package that need no more than those.
"""
