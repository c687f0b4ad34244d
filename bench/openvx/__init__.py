"""Keener's OpenVX beside OpenCV."""
