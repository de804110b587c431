"""What the black-box tests share: the product under test, the machine's programs, and real loaders."""
