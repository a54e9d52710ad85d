"""`python -m streams.cli`, which is how `up` starts its workers."""

from streams.cli.app import main

main()
