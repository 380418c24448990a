/* Bounds what `auto` can lose against the plain JVM.
 *
 * A site earns a share of the time that it uses, and half of what devices save it. It spends on compiling, and on
 * launches that turn out slower than the JVM. It may begin such a thing only while it has credit, so the process loses
 * at most the allowance, the share, and what each site's last attempt overran by. Any site may borrow from the
 * allowance, so that a short program can gain too. All times are in nanoseconds. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define ACCOUNT_SHARE 0.04
#define ACCOUNT_ALLOWANCE INT64_C(70000000)

typedef _Atomic int64_t Allowance;

/* For one thread at a time. */
typedef struct {
    Allowance *allowance;
    double balance, borrowed;
} Account;

/* Negative while it is in debt. */
double account_credit(const Account *account);
void account_spend(Account *account, double ns);
/* Work that the JVM would have done in `jvm_ns` took `ns`. */
void account_note_run(Account *account, double jvm_ns, double ns);
