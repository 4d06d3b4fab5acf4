"""BiCapsHate's 26 auxiliary features (Kamal et al., 2023, section IV-D)."""

from hatezoo.bicaps.features.auxiliary import FEATURE_NAMES, AuxiliaryFeatures

__all__ = ["FEATURE_NAMES", "AuxiliaryFeatures"]
