"""How well the estimates, intervals and answers hold, on small samples from large real tables."""
