"""dataq.yaml as typed models. Private."""
