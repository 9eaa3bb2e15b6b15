# Your own table: set dataset.path and dataset.target.
source: file
