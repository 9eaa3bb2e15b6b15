# A support vector machine with a radial kernel.
regression:
  _target_: sklearn.svm.SVR
classification:
  _target_: sklearn.svm.SVC
scale: true
curve:
  C: [0.01, 0.1, 1, 10, 100, 1000]
