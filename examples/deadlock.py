"""Two opposite bank transfers hang for ever.

Each locks the account that pays, then the one that receives. When they overlap, each holds the
lock that the other needs.

    whoheld run --timeout 2 python examples/deadlock.py

The report gives the cycle between "pay-rent" and "refund", with the lines where each took its
lock and where each waits. With the argument `fixed`, both take the locks in the same order.
"""

import sys
import threading
import time


class Account:
    def __init__(self, number: int) -> None:
        self.number = number
        self.balance = 1000
        self.lock = threading.Lock()


def transfer(payer: Account, payee: Account, amount: int) -> None:
    first, second = payer, payee
    if "fixed" in sys.argv and first.number > second.number:
        first, second = second, first
    with first.lock:
        time.sleep(0.1)  # Stands for a fraud check.
        with second.lock:
            payer.balance -= amount
            payee.balance += amount


def main() -> None:
    tenant, landlord = Account(1), Account(2)
    threads = [
        threading.Thread(target=transfer, args=(tenant, landlord, 700), name="pay-rent"),
        threading.Thread(target=transfer, args=(landlord, tenant, 50), name="refund"),
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(f"balances: {tenant.balance} and {landlord.balance}")


if __name__ == "__main__":
    main()
