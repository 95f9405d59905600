"""The audit log: runs, their inputs by digest, and the records that outlive a process.

Must not know what a run means, or how to repeat it.
"""
