"""The only code that opens files. Nothing read here is ever run, evaluated or unpickled."""
