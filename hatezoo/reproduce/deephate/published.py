"""Figures quoted from Cao, Lee and Hoang (2020). Scores are percentages."""

CORPORA = {"WZ-LS": "wz-ls", "DT": "davidson", "FOUNTA": "founta", "COMBINED": "combined"}

SCORE_TABLES = {"wz-ls": 2, "davidson": 3, "founta": 4, "combined": 5}
ABLATION_TABLES = {"wz-ls": 6, "davidson": 7, "founta": 8, "combined": 9}

CLASS_COUNTS = {
    "wz-ls": {"racism": 82, "sexism": 3_332, "neither": 9_767, "both": 21},
    "davidson": {"hate": 1_430, "offensive": 19_190, "neither": 4_163},
    "founta": {"hateful": 3_907, "abusive": 19_232, "normal": 53_011, "spam": 13_840},
    "combined": {"normal": 66_941, "inappropriate": 47_194},
}
POSTS = {"wz-ls": 13_202, "davidson": 24_783, "founta": 89_990, "combined": 114_120}
"""Table 1, under our names for the classes. COMBINED's two add up to 15 more than its total."""

NUM_TOPICS = {"wz-ls": 15, "davidson": 10, "founta": 15}
"""Section 5.1, which gives none for COMBINED."""

SCORES = {
    "wz-ls": {
        "cnn-words": (75.95, 78.57, 75.54),
        "cnn-chars": (54.77, 74.01, 62.95),
        "cnn-bigrams": (76.30, 79.08, 74.78),
        "lstm-words": (75.39, 79.52, 74.52),
        "lstm-chars": (74.82, 78.13, 71.95),
        "lstm-bigrams": (54.77, 74.01, 62.95),
        "hybrid-cnn": (76.35, 78.93, 75.98),
        "cnn-gru": (75.33, 79.27, 74.42),
        "semantic": (77.00, 78.75, 77.04),
        "topic+semantic": (77.98, 79.32, 77.98),
        "sentiment+semantic": (77.09, 78.62, 77.35),
        "deephate": (77.95, 79.48, 78.19),
    },
    "davidson": {
        "cnn-words": (87.88, 88.65, 87.95),
        "cnn-chars": (60.53, 77.43, 67.60),
        "cnn-bigrams": (78.02, 80.33, 77.01),
        "lstm-words": (88.08, 89.08, 87.87),
        "lstm-chars": (77.21, 79.88, 76.47),
        "lstm-bigrams": (59.97, 77.44, 67.60),
        "hybrid-cnn": (88.33, 88.96, 88.07),
        "cnn-gru": (87.60, 88.24, 87.23),
        "semantic": (89.44, 90.24, 89.49),
        "topic+semantic": (89.56, 90.28, 89.64),
        "sentiment+semantic": (89.59, 90.39, 89.64),
        "deephate": (89.97, 90.39, 89.92),
    },
    "founta": {
        "cnn-words": (78.26, 79.71, 78.27),
        "cnn-chars": (69.66, 70.15, 64.40),
        "cnn-bigrams": (52.01, 58.41, 50.64),
        "lstm-words": (78.54, 79.87, 78.48),
        "lstm-chars": (70.15, 70.89, 66.30),
        "lstm-bigrams": (55.22, 62.71, 54.52),
        "hybrid-cnn": (78.34, 79.24, 77.73),
        "cnn-gru": (78.62, 80.17, 78.39),
        "semantic": (78.68, 80.40, 78.57),
        "topic+semantic": (78.77, 80.45, 78.62),
        "sentiment+semantic": (78.88, 80.53, 78.79),
        "deephate": (78.95, 80.43, 79.09),
    },
    "combined": {
        "cnn-words": (91.86, 91.77, 91.72),
        "cnn-chars": (79.56, 79.06, 78.50),
        "cnn-bigrams": (42.26, 58.63, 43.67),
        "lstm-words": (91.54, 91.54, 91.52),
        "lstm-chars": (82.46, 80.64, 79.70),
        "lstm-bigrams": (64.93, 65.50, 63.85),
        "hybrid-cnn": (91.77, 91.72, 91.67),
        "cnn-gru": (91.63, 91.40, 91.31),
        "semantic": (92.26, 92.23, 92.20),
        "topic+semantic": (92.33, 92.30, 92.27),
        "sentiment+semantic": (92.32, 92.28, 92.25),
        "deephate": (92.48, 92.45, 92.43),
    },
}
"""Tables 2 to 9: "micro" precision, recall and F1, which are averages weighted by support."""
