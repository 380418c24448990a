/* Bounds what `auto` can lose against the plain JVM.
 *
 * A site earns a share of the time that it uses, and half of what devices save it. It spends on compiling, on starting
 * drivers, on waiting, and on launches that turn out slower than their rivals. It may begin such a thing only while it
 * has credit. Any site may borrow from one allowance, so that a short program can gain too.
 *
 * Loop nests lie inside each other, and most that are tried come to nothing. So they keep all their gains and debts in
 * one pool, which earns its share of the program's time from the sampler. All times are in nanoseconds. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define ACCOUNT_SHARE 0.055
#define ACCOUNT_ALLOWANCE INT64_C(60000000)
#define POOL_ALLOWANCE INT64_C(40000000)

typedef _Atomic int64_t Allowance;

/* For one thread at a time. */
typedef struct {
    Allowance *allowance;
    double balance, borrowed;
    bool is_pooled; /* the allowance is the pool */
} Account;

/* Negative while it is in debt. */
double account_credit(const Account *account);
void account_spend(Account *account, double ns);
void account_earn(Account *account, double ns);
