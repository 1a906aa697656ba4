"""The report's figures. Each function returns a Matplotlib `Figure` and never touches pyplot."""

from lossproof.figures.sine import sine_loss, sine_overview, sine_panels
from lossproof.figures.theorem import mse_convergence, shared_optimum

__all__ = ["mse_convergence", "shared_optimum", "sine_loss", "sine_overview", "sine_panels"]
