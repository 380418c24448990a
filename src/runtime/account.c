#include "runtime/account.h"

#include "base/arena.h"

double account_credit(const Account *account) {
    return account->balance + (double)*account->allowance;
}

void account_spend(Account *account, double ns) {
    account->balance -= ns;
    int64_t left = *account->allowance, loan;
    do
        loan = (int64_t)MAX(MIN(-account->balance, (double)left), 0);
    while (loan && !atomic_compare_exchange_weak(account->allowance, &left, left - loan));
    account->balance += (double)loan;
    account->borrowed += (double)loan;
}

static void earn(Account *account, double ns) {
    account->balance += ns;
    int64_t repaid = (int64_t)MAX(MIN(account->balance, account->borrowed), 0);
    account->balance -= (double)repaid;
    account->borrowed -= (double)repaid;
    if (repaid)
        *account->allowance += repaid;
}

/* The JVM's time is an estimate, and often too high, so only half of a saving is believed. */
void account_note_run(Account *account, double jvm_ns, double ns) {
    earn(account, ACCOUNT_SHARE * MIN(ns, jvm_ns) + MAX(jvm_ns - ns, 0) / 2);
    if (ns > jvm_ns)
        account_spend(account, ns - jvm_ns);
}
