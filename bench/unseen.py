"""Projects that glasstest was not tuned on, at least three in each language."""

import unseen_compiled
import unseen_scripted

UNSEEN = (*unseen_scripted.SUBJECTS, *unseen_compiled.SUBJECTS)
