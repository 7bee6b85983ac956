"""The newest format of each kind of file. Each changes only when its own kind does."""

STUDY = 2
DATA = 2
JOURNAL = 2
FOLDS = 1
MODEL = 2
# The JSON that commands print, and study files. Both only ever gain keys.
RESULTS = 1
CONFIGS = 1
