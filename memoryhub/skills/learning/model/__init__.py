"""The reviewer that asks a model."""
