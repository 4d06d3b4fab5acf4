"""Naive Bayes, trees and logistic regression: fitted by scikit-learn, and scored as networks."""
