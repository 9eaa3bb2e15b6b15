# A data set from OpenML: set dataset.name to its name or id.
source: openml
