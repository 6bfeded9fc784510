"""The run model: negative binomial runs with pooled offence, defence, starter and park effects."""
