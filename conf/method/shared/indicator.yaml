band_hz: null # the corrugation band, such as [400,600]; null finds each signal's from the fitting data
wavelength_mm: null # or the band as wavelengths, such as [30,60], where rows have speed_kmh
sound_passband: [20, 20000] # Hz, clipped to the Nyquist frequency
vibration_passband: [1, 5000]
