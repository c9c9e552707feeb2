from evalspec.cli import launch

launch()
