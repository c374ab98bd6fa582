"""Packs, as their committed copies have them."""
