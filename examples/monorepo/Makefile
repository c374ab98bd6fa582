.PHONY: test client instructions

test:
	@echo "This example has no code to test."

client:
	@echo "This example has no client to generate."

instructions:
	instructc build
