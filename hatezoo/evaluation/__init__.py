"""Scores, their uncertainty and their pictures: functions of labels and predictions."""
