"""What users ask us to predict: FASTA, sheets, dot-bracket."""
