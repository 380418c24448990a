/* Equations are solved exactly. Inequalities go through Fourier-Motzkin elimination, rounding each to the integers on
 * the way, which is what tells the rows of a flat array apart. Dropping a constraint only admits more solutions, so
 * any that is too large is dropped. Every step removes a variable or shrinks an equation's factors. */
#include "opt/constraints.h"

#include <stdlib.h>
#include <string.h>

static bool add_product(int64_t *sum, int64_t x, int64_t y) {
    static const int64_t largest = INT64_C(1) << 61;
    int64_t product;
    return !__builtin_mul_overflow(x, y, &product) && !__builtin_add_overflow(*sum, product, sum) && *sum < largest &&
           *sum > -largest;
}

bool form_add(Form *sum, int64_t factor, const Form *term) {
    bool fits = add_product(&sum->constant, factor, term->constant);
    for (int i = 0; i < MAX_VARIABLES; i++)
        fits = fits && (!term->factors[i] || add_product(&sum->factors[i], factor, term->factors[i]));
    return fits;
}

static int64_t common_divisor(const Form *form) {
    int64_t divisor = 0;
    for (int i = 0; i < MAX_VARIABLES && divisor != 1; i++) {
        for (int64_t other = llabs(form->factors[i]); other;) {
            int64_t rest = divisor % other;
            divisor = other;
            other = rest;
        }
    }
    return divisor;
}

bool form_is_constant(const Form *form) {
    return common_divisor(form) == 0;
}

void system_add(System *system, const Form *form, bool exact) {
    if (system->count < MAX_CONSTRAINTS) {
        system->forms[system->count] = *form;
        system->exact[system->count++] = exact;
    }
}

static void drop(System *s, uint32_t index) {
    s->forms[index] = s->forms[--s->count];
    s->exact[index] = s->exact[s->count];
}

static bool are_opposite(const Form *x, const Form *y) {
    for (int i = 0; i < MAX_VARIABLES; i++)
        if (x->factors[i] != -y->factors[i])
            return false;
    return true;
}

/* This and the next return false on a contradiction. */
static bool round_to_integers(System *s) {
    for (uint32_t i = s->count; i-- > 0;) {
        Form *form = &s->forms[i];
        int64_t divisor = common_divisor(form), rest = divisor ? form->constant % divisor : form->constant;
        if (s->exact[i] ? rest != 0 : !divisor && rest < 0)
            return false;
        if (!divisor)
            drop(s, i);
        if (divisor <= 1)
            continue;
        for (int k = 0; k < MAX_VARIABLES; k++)
            form->factors[k] /= divisor;
        form->constant = form->constant / divisor - (rest < 0);
    }
    return true;
}

static bool merge_parallel(System *s) {
    for (uint32_t i = s->count; i-- > 0;) {
        for (uint32_t k = 0; k < i && !s->exact[i]; k++) {
            Form *x = &s->forms[i], *y = &s->forms[k];
            bool same = !s->exact[k] && memcmp(x->factors, y->factors, sizeof x->factors) == 0;
            bool pinches = !s->exact[k] && !same && x->constant + y->constant <= 0 && are_opposite(x, y);
            if (pinches && x->constant + y->constant < 0)
                return false;
            if (!same && !pinches)
                continue;
            y->constant = same && x->constant < y->constant ? x->constant : y->constant;
            s->exact[k] = pinches;
            drop(s, i);
            break;
        }
    }
    return true;
}

/* With a factor of one, the variable is solved for. Otherwise it is exchanged for another that leaves the equation's
 * other factors smaller than its own, as in Euclid's algorithm. */
static void reduce_equation(System *s, uint32_t index) {
    Form change = s->forms[index];
    int least = -1;
    for (int i = 0; i < MAX_VARIABLES; i++)
        if (change.factors[i] && (least < 0 || llabs(change.factors[i]) <= llabs(change.factors[least])))
            least = i;
    int64_t pivot = change.factors[least];
    for (int i = 0; i < MAX_VARIABLES; i++)
        change.factors[i] /= pivot;
    change.constant /= pivot;
    change.factors[least] = llabs(pivot) == 1;
    for (uint32_t i = s->count; i-- > 0;)
        if (s->forms[i].factors[least] && !form_add(&s->forms[i], -s->forms[i].factors[least], &change))
            drop(s, i);
}

/* Elimination is exact where one side has only factors of one. */
static int cheapest_variable(const System *s) {
    int best = -1;
    uint32_t least = UINT32_MAX;
    for (int variable = 0; variable < MAX_VARIABLES; variable++) {
        uint32_t counts[2] = {0};
        bool scaled[2] = {0};
        for (uint32_t i = 0; i < s->count; i++) {
            int64_t factor = s->forms[i].factors[variable];
            counts[factor > 0] += factor != 0;
            scaled[factor > 0] |= llabs(factor) > 1;
        }
        uint32_t cost = counts[0] * counts[1] + (scaled[0] && scaled[1] ? MAX_CONSTRAINTS : 0);
        if (counts[0] + counts[1] && cost < least) {
            best = variable;
            least = cost;
        }
    }
    return best;
}

static void eliminate(System *s, int variable) {
    uint32_t count = s->count;
    for (const Form *lower = s->forms; lower < s->forms + count; lower++) {
        for (const Form *upper = s->forms; upper < s->forms + count && lower->factors[variable] > 0; upper++) {
            if (upper->factors[variable] >= 0)
                continue;
            Form sum = {0};
            if (form_add(&sum, -upper->factors[variable], lower) && form_add(&sum, lower->factors[variable], upper))
                system_add(s, &sum, false);
        }
    }
    for (uint32_t i = count; i-- > 0;)
        if (s->forms[i].factors[variable])
            drop(s, i);
}

bool system_may_hold(System *s) {
    while (round_to_integers(s) && merge_parallel(s)) {
        if (!s->count)
            return true;
        uint32_t equation = 0;
        while (equation < s->count && !s->exact[equation])
            equation++;
        if (equation < s->count)
            reduce_equation(s, equation);
        else
            eliminate(s, cheapest_variable(s));
    }
    return false;
}
