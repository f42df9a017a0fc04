"""`jailgauge view`: a local web app that leads from a rate to the conversations behind it."""
