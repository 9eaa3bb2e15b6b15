# What do the out-of-bag and .632+ estimates say?
study:
  kind: bootstrap
  repeats: 200
