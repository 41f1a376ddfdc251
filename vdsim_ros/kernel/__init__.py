"""What compiled code is made of: its marks, its records, the compiler and its cache."""
