"""What an editor shows and offers for evidence, in no protocol's terms."""
