/* subjects/app/posix/classes.h: covers a crash point's states by classes.
 *
 * A *class* is the states that agree in some variables, among them all that one verdict has read.
 * Each class that is judged leaves others to try: for each variable that it was the first to read,
 * and each other option of that, the states that agree with it up to there. They are taken in the
 * order of how much they lose. No state is in two classes, so the sizes must add up. */
#ifndef SD_SUBJECTS_APP_POSIX_CLASSES_H
#define SD_SUBJECTS_APP_POSIX_CLASSES_H

#include "subjects/app/posix/search.h"

/* Adds the classes' sizes to `covered`. False if some are left. */
bool sd_posix_try_classes(struct sd_posix_search *search, const mpz_t states, mpz_t covered);

#endif
