"""What every room shares: records, transcripts, errors, text, hashing and files."""
