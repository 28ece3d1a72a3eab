from oscmem.cli import main

main()
