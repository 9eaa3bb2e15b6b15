# House prices in 506 Boston tracts, 13 raw features. Column B encodes a racial assumption; the
# table is here to reproduce classic teaching results.
source: boston
target: MEDV
task: regression
