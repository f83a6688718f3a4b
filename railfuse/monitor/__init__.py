"""Corrugation along the track and over time.

Two records are kept of every run. Its windows, a second each, carry LWVAF. Its profile, a spectrum against wavelength
for every 5 m, says what is where and how speed is to be taken out.
"""
