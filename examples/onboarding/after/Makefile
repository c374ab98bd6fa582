.PHONY: instructions instructions-check

instructions:
	instructc build

instructions-check:
	instructc check
