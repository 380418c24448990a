#include "placement/account.h"

#include "base/arena.h"

double account_credit(const Account *account) {
    return account->balance + (double)*account->allowance;
}

void account_spend(Account *account, double ns) {
    account->balance -= ns;
    if (account->is_pooled) {
        *account->allowance += (int64_t)MIN(account->balance, 0);
        account->balance = MAX(account->balance, 0);
        return;
    }
    int64_t left = *account->allowance, loan;
    do
        loan = (int64_t)MAX(MIN(-account->balance, (double)left), 0);
    while (loan && !atomic_compare_exchange_weak(account->allowance, &left, left - loan));
    account->balance += (double)loan;
    account->borrowed += (double)loan;
}

void account_earn(Account *account, double ns) {
    if (account->is_pooled) {
        *account->allowance += (int64_t)ns;
        return;
    }
    account->balance += ns;
    int64_t repaid = (int64_t)MAX(MIN(account->balance, account->borrowed), 0);
    account->balance -= (double)repaid;
    account->borrowed -= (double)repaid;
    if (repaid)
        *account->allowance += repaid;
}
