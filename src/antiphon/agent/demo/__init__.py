"""The scripted model of `antiphon serve --demo`. No language model is involved."""
