#!/usr/bin/env python
from greppa.cli import main

if __name__ == "__main__":
    main()
