"""The verdict on one claim: a proof, a slip, or what is missing."""
