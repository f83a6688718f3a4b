# Progressive joint representation graph attention fusion, for any two signals or images.
_target_: railfuse.methods.pjr_gafn.PjrGafn
