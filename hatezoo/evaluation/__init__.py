"""Scores and their uncertainty: functions of labels and predictions."""
