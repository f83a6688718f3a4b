"""LWVAF along the track and over time. Everything here works on one table with a row per window."""
