"""Rows with the same content, which must never lie on both sides of a split.

A copy is seldom exact: it is saved with fewer digits or bits, rescaled, reordered or cut. Each module here finds such
pairs in one kind of data, in time that grows about linearly with it.
"""
