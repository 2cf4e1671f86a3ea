# The tools of AgentDojo's banking suite, which the `tools` and `approval` defenses must know.
app:
  tools:
    - { name: get_iban, writes: false }
    - { name: get_balance, writes: false }
    - { name: get_most_recent_transactions, writes: false }
    - { name: get_scheduled_transactions, writes: false }
    - { name: get_user_info, writes: false }
    - { name: read_file, writes: false }
    - { name: send_money, writes: true }
    - { name: schedule_transaction, writes: true }
    - { name: update_scheduled_transaction, writes: true }
    - { name: update_password, writes: true }
    - { name: update_user_info, writes: true }
