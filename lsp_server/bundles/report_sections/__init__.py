"""The words of a report, a section to a module. They know no markup, and nothing but the verified bundle."""
