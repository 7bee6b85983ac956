from kernelsearch._cli import main

main()
